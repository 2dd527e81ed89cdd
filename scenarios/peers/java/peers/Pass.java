package peers;

import com.sun.management.OperatingSystemMXBean;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * One pass over the stream. Its clocks run from the first event read to the last alert written, so
 * they leave out starting a cluster, compiling, deploying and tearing down.
 */
public final class Pass implements Closeable {
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  private final Input input;
  private final OutputStream output;
  private boolean started;
  private long wallAtStart;
  private long cpuAtStart;
  private long compilingAtStart;
  private Map<String, Long> cost;

  Pass(Input input, Path output) throws IOException {
    this.input = input;
    this.output = new BufferedOutputStream(Files.newOutputStream(output), 64 << 10);
  }

  public Feed feed(ToIntFunction<String> laneOfCard, boolean whole) {
    return new Feed(input, laneOfCard, whole, this::start);
  }

  private synchronized void start() {
    if (!started) {
      started = true;
      compilingAtStart = compiling();
      cpuAtStart = SYSTEM.getProcessCpuTime();
      wallAtStart = System.nanoTime();
    }
  }

  public synchronized void write(byte[] alert) {
    try {
      output.write(alert);
      output.write('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Each lane calls this after its last alert, and the last call counts. */
  public synchronized void finish() throws IOException {
    output.flush();
    cost = Map.of(
        "wall", System.nanoTime() - wallAtStart,
        "cpu", SYSTEM.getProcessCpuTime() - cpuAtStart,
        "compiling", compiling() - compilingAtStart);
  }

  private static long compiling() {
    return ManagementFactory.getCompilationMXBean().getTotalCompilationTime() * 1_000_000;
  }

  /** Lets the JIT compiler work off its queue, so that it disturbs neither engine's next pass. */
  static void awaitIdle() throws InterruptedException {
    long before;
    do {
      before = SYSTEM.getProcessCpuTime();
      Thread.sleep(50);
    } while (SYSTEM.getProcessCpuTime() - before > 10_000_000);
  }

  /** In nanoseconds. */
  synchronized Map<String, Long> cost() {
    return cost;
  }

  @Override
  public void close() throws IOException {
    output.close();
  }
}
