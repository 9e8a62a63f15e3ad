"""Neural-network ops: layers as functions, and losses."""
