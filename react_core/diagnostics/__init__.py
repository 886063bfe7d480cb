"""Why a reply or a run went wrong, and how to fix it."""
