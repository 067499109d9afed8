/* What went wrong with a request, in plain words. An error is retryable if its cause is transient.
 */
#ifndef BR_HTTP_FAULT_H
#define BR_HTTP_FAULT_H

#include "http/library.h"

/** `detail` is libcurl's error buffer, and `received` counts the bytes of the body. */
struct br_error *br__fault_of_transfer(CURL *easy, CURLcode result, const char *detail,
                                       uint64_t received);

struct br_error *br__fault_of_status(int status);

/** The wait that a Retry-After header asks for. 0 if it is malformed or in the past. */
uint64_t br__fault_wait_ms(const char *retry_after);

/** The same for X-RateLimit-Reset, which holds seconds from now or since 1970. */
uint64_t br__fault_reset_ms(const char *reset);

/** The status with which a proxy has refused a tunnel; 0 if none has. */
int br__fault_proxy_status(CURL *easy);

#endif
