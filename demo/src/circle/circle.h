double circle_area(double radius_cm);
