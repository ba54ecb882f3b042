"""The communicator classes, and how communicators are made."""
