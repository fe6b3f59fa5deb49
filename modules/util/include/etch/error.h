#ifndef ETCH_ERROR_H
#define ETCH_ERROR_H

/** Returns from the calling function with the result of @p call, unless that is 0. */
#define RETURN_IF_ERROR(call)                                                                      \
	do {                                                                                       \
		int error_ = (call);                                                               \
		if (error_ != 0) {                                                                 \
			return error_;                                                             \
		}                                                                                  \
	} while (0)

#endif
