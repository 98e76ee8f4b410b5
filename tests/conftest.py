import pytest
from hypothesis import settings

pytest.register_assert_rewrite("scratch")
from scratch import PROJECT, Scratch, clean_environment  # noqa: E402

settings.register_profile("seeded", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def folder(tmp_path):
    """An empty folder, with a home of its own. The space in its path is deliberate."""
    return Scratch(tmp_path / "my project", clean_environment(tmp_path / "the home"))


@pytest.fixture
def make(folder):
    """Makes the folder a committed project and runs `init`."""

    def make(files=None, *init, base=PROJECT, repository=True):
        folder.write({name: text for name, text in (base | (files or {})).items() if text is not None})
        if repository:
            folder.git("init", "-q")
            folder.commit_all("start")
        folder("init", "--yes", "--host", "none", *init)
        return folder

    return make


@pytest.fixture
def project(make):
    return make()


@pytest.fixture
def plain(make):
    """A project with no tests, for whatever is not about proof."""
    return make(base={"notes.txt": "one\ntwo\nthree\nfour\nfive\nsix\nseven\n", "other.txt": "other\n"})
