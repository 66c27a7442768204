name: Bug report
description: A wrong result, a hang, a crash, or an error that should not be one
body:
  - type: textarea
    id: what
    attributes:
      label: What happened, and what did you expect?
      description: Give the sizes, the options and the launch line. A short program or a `dtfft bench` command that shows it is best.
    validations:
      required: true
  - type: textarea
    id: check
    attributes:
      label: The output of `dtfft check`
      description: Launch it as you launch your job, as in `srun -N 2 dtfft check`. It names your hosts, so edit those if you need to.
      render: text
    validations:
      required: true
  - type: textarea
    id: log
    attributes:
      label: Your program's output with `DTFFT_LOG=plan DTFFT_CHECK=true`
      render: text
