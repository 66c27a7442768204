"""The entry point of the dtfft command. It lies outside pydtfft, whose import would start MPI too early."""

import mpi4py


def main() -> None:
    mpi4py.rc.initialize = False
    from pydtfft import __main__

    __main__.main()
