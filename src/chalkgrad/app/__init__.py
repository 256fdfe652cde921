"""The browser app: one request handler, behind a local server or in a browser's worker."""
