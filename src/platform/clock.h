/* Clocks. No training or prediction result may depend on them. */
#pragma once

/* Returns the seconds since an arbitrary fixed instant. It never decreases. */
double lw_get_monotonic_seconds(void);
/* Returns the wall-clock time, in seconds since the Unix epoch. */
double lw_get_unix_seconds(void);
/* Suspends the calling thread for `seconds` >= 0, or until a signal is handled. */
void lw_sleep_seconds(double seconds);
