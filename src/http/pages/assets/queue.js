// Sending many files, one request each.

const CONCURRENCY = 3;

/**
 * Removes each item from the array `queue` and awaits `send(item)`. After an error, the requests in
 * flight finish, failed items return to the end of `queue`, and the first error is thrown.
 */
export async function drainQueue(queue, send) {
  const errors = [];
  const runWorker = async () => {
    while (queue.length > 0 && errors.length === 0) {
      const item = queue.shift();
      try {
        await send(item);
      } catch (error) {
        errors.push(error);
        queue.push(item);
      }
    }
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, runWorker));
  if (errors.length > 0) throw errors[0];
}
