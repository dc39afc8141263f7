double square_area(double side_cm);
