"""Health checks, backups and exports."""
