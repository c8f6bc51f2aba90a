"""One reader per dataset. Readers list frames and convert units, and know nothing of Lightning or torch."""
