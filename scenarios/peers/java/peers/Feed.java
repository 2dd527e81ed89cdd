package peers;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.ToIntFunction;

/**
 * Gives each lane the events of its own cards in order of time, as a topic that is partitioned by
 * card would. So a peer decodes and matches on all cores, and has nothing to shuffle or to sort.
 * The lanes' own threads share the decoding.
 */
public final class Feed {
  public static final int LANES = Runtime.getRuntime().availableProcessors();
  /** The lane that gets every event, for a rule whose key is not the card. */
  public static final int WHOLE = LANES;

  /** How many chunks may be held at once. */
  private static final int AHEAD = 8 * LANES;

  /** A lane's events from one chunk. None that follows, on any lane, is before the watermark. */
  public record Batch(List<Transaction> events, long watermark) {}

  private final Input input;
  private final ToIntFunction<String> laneOfCard;
  private final Runnable onStart;
  private final CountDownLatch absent;
  private final AtomicReferenceArray<FutureTask<Batch[]>> chunks;
  private final int[] positions;
  private int slowest;

  /** Without laneOfCard, the lanes get a stretch of each chunk. */
  Feed(Input input, ToIntFunction<String> laneOfCard, boolean whole, Runnable onStart) {
    this.input = input;
    this.laneOfCard = laneOfCard;
    this.onStart = onStart;
    positions = new int[whole ? LANES + 1 : LANES];
    absent = new CountDownLatch(positions.length);
    chunks = new AtomicReferenceArray<>(input.chunks());
    for (int i = 0; i < chunks.length(); i++) {
      int index = i;
      chunks.set(i, new FutureTask<>(() -> split(input.chunk(index))));
    }
  }

  /** Returns null at the end. The first call waits until the engine has set up all its lanes. */
  public Batch next(int lane) throws InterruptedException, ExecutionException {
    int index = positions[lane];
    if (index == 0) {
      absent.countDown();
      absent.await();
      onStart.run();
    }
    if (index == chunks.length()) {
      return null;
    }
    int limit = awaitRoom(index);
    FutureTask<Batch[]> wanted = chunks.get(index);
    // Running a task that another lane has taken does nothing, so the wait goes to later chunks.
    for (int i = index; i < limit && !wanted.isDone(); i++) {
      chunks.get(i).run();
    }
    Batch batch = wanted.get()[lane];
    advance(lane);
    return batch;
  }

  private synchronized int awaitRoom(int index) throws InterruptedException {
    while (index >= slowest + AHEAD) {
      wait();
    }
    return Math.min(slowest + AHEAD, chunks.length());
  }

  private synchronized void advance(int lane) {
    positions[lane]++;
    if (Arrays.stream(positions).allMatch(position -> position > slowest)) {
      chunks.set(slowest++, null);
      notifyAll();
    }
  }

  private Batch[] split(List<Transaction> events) {
    int count = events.size();
    long watermark = count == 0 ? Long.MIN_VALUE : events.get(count - 1).time - 1;
    var batches = new Batch[LANES + 1];
    batches[WHOLE] = new Batch(events, watermark);
    for (int lane = 0; lane < LANES; lane++) {
      List<Transaction> share =
          laneOfCard == null
              ? events.subList(count * lane / LANES, count * (lane + 1) / LANES)
              : new ArrayList<>(count);
      batches[lane] = new Batch(share, watermark);
    }
    if (laneOfCard != null) {
      for (Transaction event : events) {
        batches[laneOfCard.applyAsInt(event.card)].events().add(event);
      }
    }
    return batches;
  }
}
