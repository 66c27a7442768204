# Looks for a CUDA toolkit, and sets DTFFT_HAS_CUDA if dtfft can use it. One that is there but cannot be used draws a
# warning, since whoever has a toolkit expects the GPU to work.

set(DTFFT_OLDEST_CUDA 12.0)

# Sets `result` to why the toolkit that was found cannot be used, or to an empty text.
function(dtfft_cuda_objection result)
  set(missing "")
  foreach(library cudart cufft nvrtc)
    if(NOT TARGET CUDA::${library})
      list(APPEND missing lib${library}.so)
    endif()
  endforeach()
  if(NOT TARGET CUDA::cudart_static)
    list(APPEND missing libcudart_static.a)
  endif()
  foreach(header cuda.h cuda_runtime_api.h cufftXt.h nvrtc.h nvtx3/nvToolsExt.h)
    unset(folder)
    find_path(folder ${header} HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_CACHE)
    if(NOT folder)
      list(APPEND missing ${header})
    endif()
  endforeach()
  list(JOIN missing ", " missing)

  set(${result} "" PARENT_SCOPE)
  if(CUDAToolkit_VERSION AND CUDAToolkit_VERSION VERSION_LESS DTFFT_OLDEST_CUDA)
    set(${result} "it is version ${CUDAToolkit_VERSION}, and dtfft needs ${DTFFT_OLDEST_CUDA} or later" PARENT_SCOPE)
  elseif(NOT CUDAToolkit_FOUND)
    set(${result} "CMake finds no cuda_runtime.h or no libcudart.so that belongs to it" PARENT_SCOPE)
  elseif(missing)
    set(${result} "it lacks ${missing}" PARENT_SCOPE)
  endif()
endfunction()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND OR CUDAToolkit_VERSION)
  dtfft_cuda_objection(objection)
  if(objection)
    string(JOIN " at " toolkit "a CUDA toolkit" ${CUDAToolkit_BIN_DIR}) # CMake 4 forgets the folder of a broken one.
    message(WARNING "dtfft will not use GPUs. There is ${toolkit}, but ${objection}. Set CUDAToolkit_ROOT to another "
                    "one in a new build folder, or set DTFFT_CUDA=OFF.")
  else()
    set(DTFFT_HAS_CUDA ON)
    cmake_path(GET CUDA_cufft_LIBRARY PARENT_PATH DTFFT_CUFFT_FOLDER)
    cmake_path(GET CUDA_nvrtc_LIBRARY PARENT_PATH DTFFT_NVRTC_FOLDER)
  endif()
endif()
