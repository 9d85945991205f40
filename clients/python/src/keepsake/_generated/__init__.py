"""Written by `python -m codegen` from the OpenAPI document."""
