"""How a query is compared with taught views."""
