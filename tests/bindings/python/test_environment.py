"""The folders in which the package looks for NVIDIA's libraries and FFTW."""

import sys

from pydtfft._environment import library_folders


def test_wheels_come_before_conda_and_the_current_folder_is_left_out(tmp_path, monkeypatch):
    for folder in ("site/nvidia/cu13/lib", "site/nvidia/nccl/lib", "here/nvidia/nccl/lib", "conda/conda-meta", "venv"):
        (tmp_path / folder).mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path / "here")
        patch.setattr(sys, "path", ["", ".", str(tmp_path / "here"), str(tmp_path / "site")])
        patch.setattr(sys, "prefix", str(tmp_path / "venv"))
        patch.setattr(sys, "base_prefix", str(tmp_path / "conda"))
        found = library_folders()
    assert found == [str(tmp_path / folder) for folder in ("site/nvidia/cu13/lib", "site/nvidia/nccl/lib", "conda/lib")]
