/* Queries with no relay. samples/pay_to_unlock has one. */
#include <etch/link.h>

#include <etch_test.h>

TEST(port, an_unanswered_query_holds_the_link_until_it_times_out)
{
	struct etch_status status;
	struct etch_u256 wei;
	int64_t start_ms = k_uptime_get();

	CHECK_EQUAL(etch_balance(&wei, K_MSEC(300)), -ETIMEDOUT);
	CHECK(k_uptime_get() - start_ms >= 300);
	CHECK_OK(etch_status(&status));
	CHECK_EQUAL(status.state, ETCH_STATE_SYNCING);
	CHECK(!etch_link_is_wanted());
	CHECK_EQUAL(etch_balance(&wei, K_NO_WAIT), -ETIMEDOUT);
}

static int count_reads(void *count, uint8_t *out, size_t offset, size_t size)
{
	memset(out, 0, size);
	return ++*(int *)count < 3 ? 0 : -ENXIO;
}

TEST(port, a_started_query_goes_out_with_each_upload_until_it_ends)
{
	static const uint8_t contract[ETCH_ADDRESS_SIZE];
	static struct etch_query query;
	static int reads;
	struct etch_u256 wei;

	query = (struct etch_query){.to = contract,
				    .data = {.size = 4, .read = count_reads, .context = &reads}};
	CHECK_OK(etch_query_start(&query));
	CHECK_EQUAL(etch_balance(&wei, K_FOREVER), -EBUSY);
	for (int upload = 0; upload < 2; upload++) {
		CHECK_EQUAL(etch_query_wait(&query, K_MSEC(100)), -EINPROGRESS);
		CHECK_EQUAL(reads, upload);
		CHECK_EQUAL(etch_upload(K_MSEC(500)), -ETIMEDOUT);
	}
	etch_connect();
	CHECK_EQUAL(etch_query_wait(&query, K_FOREVER), -ENXIO);
	CHECK_EQUAL(etch_query_cancel(&query), -ENXIO);
}

TEST(port, a_cancelled_query_makes_way_for_the_next)
{
	struct etch_query query = {0};

	for (int turn = 0; turn < 40; turn++) {
		CHECK_OK(etch_query_start(&query));
		CHECK(etch_link_has_work());
		CHECK_EQUAL(etch_query_cancel(&query), -ECANCELED);
		CHECK_EQUAL(etch_query_wait(&query, K_FOREVER), -ECANCELED);
	}
}
