import shutil

import pytest

from tests.pipeline.projects import Project


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A small project whose run is committed. Tests that change anything take `project`, its copy."""
    project = Project.small(tmp_path_factory.mktemp("finished") / "it's a 项目")
    project.dvc("repro")
    project.commit()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return Project(shutil.copytree(finished.path, tmp_path / "project", symlinks=True))


@pytest.fixture
def new(tmp_path):
    """The same small project, before its first run."""
    return Project.small(tmp_path / "new")
