/* A station's store: one SQLite file. docs/store.md describes its tables.
 *
 * A transaction runs from lw_store_begin_transaction to lw_store_end_transaction, and holds the
 * connection's mutex. It records its first failure; each later query then does nothing and returns
 * an empty result, so callers check only the status of lw_store_end_transaction. */
#pragma once

#include "base/status.h"
#include "platform/filesystem.h"

typedef enum { LW_STORE_READ, LW_STORE_WRITE } lw_store_access;

/* One connection to a store. Threads may share it. */
typedef struct lw_store lw_store;

/* Tests whether `path` is an SQLite file. Closing any other descriptor of a store drops SQLite's
 * locks on it, so a process that has the store open must not call this. */
bool lw_is_store(const char *path);
/* Connects to the store at `path`, which must outlive the connection. Close `*store` even after a
 * failure. LW_STORE_WRITE creates the store or migrates it to the current format, and excludes
 * other writers; close it after this process's readers. LW_STORE_READ accepts every format and
 * changes nothing. */
lw_status lw_store_open(const char *path, lw_store_access access, lw_store **store,
                        lw_error *error);
/* Closes `*store`, which may be NULL, and sets it to NULL. Suits LW_AUTO. */
void lw_store_close(lw_store **store);
/* Writes the metadata of the file of a store that is open for writing. Returns false on failure. */
bool lw_store_get_file_info(const lw_store *store, lw_file_info *info);
/* Fails if the files of a store that is open for writing were moved, replaced or deleted. Write
 * transactions make this check themselves. */
lw_status lw_store_check_location(lw_store *store, lw_error *error);

/* Locks the connection and begins a transaction. */
void lw_store_begin_transaction(lw_store *store, lw_store_access access);
/* Commits the changes to the disk or, after a failure, rolls them all back and returns it. */
lw_status lw_store_end_transaction(lw_store *store, lw_error *error);
/* Fails the transaction with `status` and `error`, unless `status` is LW_OK. */
void lw_store_check_status(lw_store *store, lw_status status, const lw_error *error);
/* Fails the transaction with LW_NO_MEMORY, unless `is_allocated`. */
void lw_store_check_allocation(lw_store *store, bool is_allocated);
