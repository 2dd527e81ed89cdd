package peers.flink;

import java.io.IOException;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import peers.Feed;
import peers.Pass;
import peers.Peer;
import peers.Transaction;

/**
 * Flink in one JVM, with state on the heap, object reuse and no checkpoints. Each job is one chain
 * from source to sink, so no event is serialised or copied.
 */
public final class Flink implements Peer {
  private static final int KEY_GROUPS = 128;

  // Flink copies its functions by serialising them, so they find these here.
  static volatile Feed feed;
  private static volatile Pass pass;

  private final Configuration configuration = new Configuration();
  private final MiniCluster cluster;
  private final String workload;
  private final boolean cep;

  /** With cep, patterns are left to the CEP library. Without, they are coded by hand. */
  public Flink(String workload, boolean cep) throws Exception {
    this.workload = workload;
    this.cep = cep;
    configuration.set(PipelineOptions.OBJECT_REUSE, true);
    configuration.set(PipelineOptions.GENERIC_TYPES, false); // Fail rather than fall back on Kryo.
    configuration.set(PipelineOptions.MAX_PARALLELISM, KEY_GROUPS);
    // No job uses the network buffers, which would add 64 MB to the process.
    configuration.set(TaskManagerOptions.NETWORK_MEMORY_MIN, MemorySize.ofMebiBytes(1));
    configuration.set(TaskManagerOptions.NETWORK_MEMORY_MAX, MemorySize.ofMebiBytes(1));
    configuration.set(RestOptions.BIND_ADDRESS, "127.0.0.1");
    configuration.set(RestOptions.BIND_PORT, "0");
    cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(configuration)
        .setCommonBindAddress("127.0.0.1")
        .setNumSlotsPerTaskManager(Feed.LANES)
        .build());
    cluster.start();
  }

  @Override
  public void run(Pass next) throws Exception {
    pass = next;
    feed = next.feed(workload.equals("filter") ? null : Flink::laneOfCard, workload.equals("fraud"));
    var env = new StreamExecutionEnvironment(configuration).setParallelism(Feed.LANES);
    DataStream<Transaction> payments = env.fromSource(new FeedSource(0), WatermarkStrategy.noWatermarks(), "by card");
    write(switch (workload) {
      case "filter" -> payments.filter(t -> t.online == 1 && t.cvv == 16 && t.amount > 100).map(Alerts::largeOnline);
      case "aggregate" -> byCard(payments).process(new RollingSpend());
      case "sequence" -> cep ? Sequence.withCep(payments) : Sequence.byHand(payments);
      case "fraud" -> cep ? FraudWithCep.alerts(payments) : byCard(payments).process(new FraudByHand());
      default -> throw new IllegalArgumentException(workload);
    });
    if (workload.equals("fraud")) {
      var whole = env.fromSource(new FeedSource(Feed.WHOLE), WatermarkStrategy.noWatermarks(), "whole").setParallelism(1);
      var byCountry = DataStreamUtils.reinterpretAsKeyedStream(whole, t -> t.country, Types.INT);
      write(byCountry.process(new CountryTotals()).setParallelism(1));
    }
    cluster.executeJobBlocking(env.getStreamGraph().getJobGraph());
  }

  private static int laneOfCard(String card) {
    return KeyGroupRangeAssignment.assignKeyToParallelOperator(card, KEY_GROUPS, Feed.LANES);
  }

  /** Is keyBy without the shuffle, since the feed has put each card where Flink would. */
  static KeyedStream<Transaction, String> byCard(DataStream<Transaction> payments) {
    return DataStreamUtils.reinterpretAsKeyedStream(payments, t -> t.card, Types.STRING);
  }

  static void write(DataStream<byte[]> alerts) {
    alerts.sinkTo(new PassSink()).setParallelism(alerts.getParallelism());
  }

  private static final class PassSink implements Sink<byte[]>, SinkWriter<byte[]> {
    @Override
    public SinkWriter<byte[]> createWriter(WriterInitContext context) {
      return this;
    }

    @Override
    public void write(byte[] alert, Context context) {
      pass.write(alert);
    }

    @Override
    public void flush(boolean endOfInput) throws IOException {
      pass.finish();
    }

    @Override
    public void close() {}
  }
}
