"""The one exception that users are meant to see."""

# As in pyproject.toml. Advice names these, since textlogit's own name would send pip to an index that does not have it.
EXTRAS = {
    "encoder": [
        "huggingface_hub>=2.0",
        "onnx>=1.20",
        "onnxruntime>=1.24.1",
        "threadpoolctl>=3.5",
        "tokenizers>=0.23.3",
    ],
    "dask": ["distributed>=2025.1"],
    "serve": ["pydantic>=2.9", "starlette>=1.0", "uvicorn>=0.59", "uvloop>=0.22.1; sys_platform != 'win32'"],
}


class InputError(ValueError):
    """Input that cannot be used. The message names the file, row, column or parameter, and the way out."""


class TooFewLabelsError(InputError):
    """A table that is sound, but has too few labels to train on."""


class DivergedError(InputError):
    """A run whose weights grew without bound."""


def missing_extra(feature: str, extra: str) -> InputError:
    """Return the error for a feature whose optional dependencies are not installed."""
    packages = " ".join(f'"{package}"' for package in EXTRAS[extra])
    return InputError(f"{feature} needs the '{extra}' extra; install its packages with: pip install {packages}")
