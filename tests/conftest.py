import pytest


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes, exactly as given, and returns the path."""

    def write(content, name="preds.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
