const char *turbo_state(void);
