#ifndef REPORT_H
#define REPORT_H

#include <etch/abi.h>

/** Makes @p out the calldata of one call to Survey.report(). */
int encode_report(struct etch_abi_encoder *encoder, struct etch_data *out);

#endif
