; The bands of a diamond lattice of dielectric spheres, at a few wave vectors, for MPB.
(set! geometry-lattice
      (make lattice (basis-size (sqrt 0.5) (sqrt 0.5) (sqrt 0.5)) (basis1 0 1 1) (basis2 1 0 1) (basis3 1 1 0)))
(define (sphere-at x) (make sphere (center x x x) (radius 0.25) (material (make dielectric (epsilon 11.56)))))
(set! geometry (list (sphere-at 0.125) (sphere-at -0.125)))
(set! k-points (list (vector3 0 0.5 0.5) (vector3 0.25 0.75 0.5)))
(set-param! resolution 10)
(set-param! mesh-size 2)
(set-param! num-bands 3)
(set-param! tolerance 1e-9)
(set! deterministic? true)
(set! output-epsilon (lambda () '()))
(run)
