"""Commands: options in, API calls, exit status out."""
