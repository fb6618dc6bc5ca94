/* The list of what is wrong with a run's records. */
#ifndef EXD_VALIDATE_ANOMALIES_H
#define EXD_VALIDATE_ANOMALIES_H

#include "base/array.h"
#include "inspect/profile.h"
#include "validate/evidence.h"

typedef enum exd_anomaly_code {
    EXD_ANOMALY_TYPE_MISMATCH,
    EXD_ANOMALY_TOO_RARE,
    EXD_ANOMALY_VALUE_COUNT,
    EXD_ANOMALY_SHAPE_MISMATCH,
    EXD_ANOMALY_OUT_OF_DOMAIN,
    EXD_ANOMALY_UNKNOWN_KEY,
    EXD_ANOMALY_DRIFT,
    EXD_ANOMALY_NO_RECORDS,
    EXD_ANOMALY_DAMAGE,
} exd_anomaly_code;

/* Such as "too_rare". */
const char *exd_anomaly_code_name(exd_anomaly_code code);

typedef struct exd_anomaly {
    exd_anomaly_code code;
    exd_span key; /* `data` is NULL if it concerns none. */
    exd_key_section section;
    uint64_t count;           /* Of the records at fault; 0 if it is no record's fault. */
    exd_value_location first; /* Of those. */
    const char *message;
    bool is_of_image_size; /* This tells it from the other anomaly of its code. */
} exd_anomaly;

/* The first failure sticks, and later anomalies are not added. Start with
 * {.list.buffer.account = account, .arena.account = account}. */
typedef struct exd_anomalies {
    EXD_ARRAY(exd_anomaly) list;
    bool is_refused;

    exd_arena arena;
} exd_anomalies;

/* Adds the anomaly, with this message. Users' text enters it only through exd_quote(). */
EXD_PRINTF(3, 4)
void exd_anomalies_add(exd_anomalies *anomalies, exd_anomaly anomaly, const char *format, ...);
void exd_anomalies_clear(exd_anomalies *anomalies);

/* Turns the evidence of a whole run into anomalies: first those of the schema's keys, in its order,
 * and then the keys that it lacks. The profile is finished, and is of the same records. */
void exd_anomalies_add_evidence(exd_anomalies *anomalies, const exd_evidence *evidence,
                                const exd_profile *profile);

#endif
