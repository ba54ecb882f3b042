"""Put tasks and ranks that exchange much data close together."""
