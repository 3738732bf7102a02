"""What Detector and Monitor share: the roles of columns, and what a straight line expects of a sensor."""
