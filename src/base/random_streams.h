/* Stream numbers for lw_create_random, so that no use of random numbers affects another. */
#pragma once

/* The values determine the results for a seed: never renumber them. */
enum {
    LW_STREAM_FOLDS = 0,          /* fold assignment */
    LW_STREAM_HALVES = 1,         /* the division of a single validation fold in two */
    LW_STREAM_EARLY_STOPPING = 2, /* the early-stopping set */
    LW_STREAM_WEIGHTS = 3,        /* initial weights and random kernels */
    LW_STREAM_BATCH_ORDER = 4,    /* shuffling */
    LW_STREAM_SUBSAMPLE = 5,      /* subsampling */
    LW_STREAM_TREES = 6           /* tree i uses the stream LW_STREAM_TREES + i, so this is last */
};
