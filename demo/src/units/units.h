double to_metres(double centimetres);
