#include "task.h"

#if MONITOR
static task_memory memory; /* zeros, as task_start leaves it */
#define answer(x, out) task_update(&memory, x, out)
#else
#define answer(x, out) task_predict(x, out)
#endif
