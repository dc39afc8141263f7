"""From pins and patches to work trees."""
