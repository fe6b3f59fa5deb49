#include "report.h"

#include "survey.h"

/* The encoder reads these when the call is sent, so they must outlive encode_report(). */
static const int16_t freezer[] = {-1850, -1825, -1790};
static const int16_t loading_bay[] = {1240};
static struct survey_probe probes[3];
static struct survey_report_args report;

int encode_report(struct etch_abi_encoder *encoder, struct etch_data *out)
{
	probes[0] = (struct survey_probe){ETCH_TEXT("freezer"), {freezer, 3}};
	probes[1] = (struct survey_probe){ETCH_TEXT("loading bay"), {loading_bay, 1}};
	probes[2] = (struct survey_probe){.name = ETCH_TEXT("spare")};
	report = (struct survey_report_args){
		.site = ETCH_TEXT("Cold store 7"),
		.probes = {probes, 3},
		.notes = {ETCH_TEXT("the freezer door was open for two minutes")},
	};
	return survey_encode_report(encoder, out, &report);
}
