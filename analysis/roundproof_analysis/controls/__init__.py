"""Controls as people write and weigh them, and the holds that they cause."""
