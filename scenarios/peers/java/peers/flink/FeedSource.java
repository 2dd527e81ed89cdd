package peers.flink;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import peers.Feed;
import peers.Transaction;

/** Each subtask reads one lane of the feed, with a watermark after each batch. */
final class FeedSource implements Source<Transaction, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
  /** The readers ask for no splits, but Flink needs an enumerator of some. */
  private final NumberSequenceSource splits = new NumberSequenceSource(0, Feed.LANES);

  private final int firstLane;

  FeedSource(int firstLane) {
    this.firstLane = firstLane;
  }

  @Override
  public SourceReader<Transaction, NumberSequenceSplit> createReader(SourceReaderContext context) {
    return new Reader(Flink.feed, firstLane + context.getIndexOfSubtask());
  }

  private record Reader(Feed feed, int lane) implements SourceReader<Transaction, NumberSequenceSplit> {
    @Override
    public InputStatus pollNext(ReaderOutput<Transaction> output) throws Exception {
      Feed.Batch batch = feed.next(lane);
      if (batch == null) {
        return InputStatus.END_OF_INPUT;
      }
      for (Transaction event : batch.events()) {
        output.collect(event, event.time);
      }
      output.emitWatermark(new Watermark(batch.watermark()));
      return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return CompletableFuture.completedFuture(null);
    }

    @Override
    public List<NumberSequenceSplit> snapshotState(long checkpoint) {
      return List.of();
    }

    @Override
    public void start() {}

    @Override
    public void addSplits(List<NumberSequenceSplit> added) {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.BOUNDED;
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> createEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context) {
    return splits.createEnumerator(context);
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> restoreEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context, Collection<NumberSequenceSplit> checkpoint) {
    return splits.restoreEnumerator(context, checkpoint);
  }

  @Override
  public SimpleVersionedSerializer<NumberSequenceSplit> getSplitSerializer() {
    return splits.getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<Collection<NumberSequenceSplit>> getEnumeratorCheckpointSerializer() {
    return splits.getEnumeratorCheckpointSerializer();
  }
}
