import pytest


@pytest.fixture(params=[1, 1 << 22], ids=["row by row", "at once"])
def size(request):
    """A partition size."""
    return request.param


@pytest.fixture
def save(tmp_path):
    def saved(content, name="p.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return saved
