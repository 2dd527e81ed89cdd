package peers.flink;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.nfa.aftermatch.AfterMatchSkipStrategy;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.util.Collector;
import peers.Transaction;

/** A small payment and then a large one, with none online between. */
final class Sequence {
  private static final long WITHIN = 600_000;

  private Sequence() {}

  /** Two thirds of the payments fit no step, and are dropped before they cost any state. */
  private static KeyedStream<Transaction, String> relevant(DataStream<Transaction> payments) {
    return Flink.byCard(payments.filter(t -> t.online == 1 || t.amount < 20 || t.amount > 100));
  }

  static DataStream<byte[]> withCep(DataStream<Transaction> payments) {
    var pattern = Pattern.<Transaction>begin("small", AfterMatchSkipStrategy.skipPastLastEvent())
        .where(SimpleCondition.of(t -> t.online == 0 && t.amount < 20))
        .notFollowedBy("online").where(SimpleCondition.of(t -> t.online == 1))
        .followedBy("large").where(SimpleCondition.of(t -> t.online == 0 && t.amount > 100))
        .within(Duration.ofMillis(WITHIN));
    return CEP.pattern(relevant(payments), pattern).select(
        match -> Alerts.smallThenLarge(match.get("small").get(0), match.get("large").get(0)),
        PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);
  }

  static DataStream<byte[]> byHand(DataStream<Transaction> payments) {
    return relevant(payments).process(new ByHand());
  }

  public static final class Waiting extends Expiring.State {
    public List<Transaction> small = new ArrayList<>(2);
  }

  private static final class ByHand extends Expiring<Waiting, byte[]> {
    ByHand() {
      super(Waiting.class);
    }

    @Override
    public void processElement(Transaction t, Context context, Collector<byte[]> out) throws Exception {
      Waiting waiting = state.value();
      if (t.online == 0 && t.amount < 20) {
        if (waiting == null) {
          waiting = keep(new Waiting(), t.time + WITHIN, context);
        }
        waiting.until = t.time + WITHIN;
        waiting.small.removeIf(small -> t.time - small.time >= WITHIN);
        waiting.small.add(t);
      } else if (waiting != null) {
        for (Transaction small : waiting.small) {
          if (t.online == 0 && t.time - small.time < WITHIN) {
            out.collect(Alerts.smallThenLarge(small, t));
            break;
          }
        }
        waiting.small.clear();
      }
    }
  }
}
