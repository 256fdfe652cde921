"""Programs that a problem is exported as, and networks that come from other libraries."""
