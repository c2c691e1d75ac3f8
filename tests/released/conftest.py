from tests.cli.conftest import scout  # noqa: F401
