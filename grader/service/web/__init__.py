"""The HTTP side of the service, on FastAPI and uvicorn."""
