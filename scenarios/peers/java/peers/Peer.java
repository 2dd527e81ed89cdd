package peers;

import com.alibaba.fastjson2.JSON;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import peers.flink.Flink;

/** An engine with one workload, which stays warm between passes. */
public interface Peer {
  /** Goes through the whole stream, starting without any state. */
  void run(Pass pass) throws Exception;

  /**
   * Takes ENGINE WORKLOAD INPUT OUTPUT. Each line of standard input says "JSON Lines" or "memory",
   * and is answered with the cost of a pass from there.
   */
  static void main(String[] args) {
    // Flink's threads would keep the process alive.
    try {
      serve(args[0], args[1], Path.of(args[2]), Path.of(args[3]));
      System.exit(0);
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  private static void serve(String engine, String workload, Path input, Path output) throws Exception {
    Input file = new Input.JsonLines(input);
    Input memory = null;
    Peer peer = engine.equals("esper") ? new Esper(workload) : new Flink(workload, engine.equals("flink-cep"));
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String from; (from = requests.readLine()) != null; ) {
      boolean inMemory = from.equals("memory");
      if (inMemory && memory == null) {
        memory = Input.InMemory.of(file);
      }
      try (var pass = new Pass(inMemory ? memory : file, output)) {
        // No pass pays for the garbage of the one before.
        System.gc();
        peer.run(pass);
        Pass.awaitIdle();
        System.out.println(JSON.toJSONString(pass.cost()));
      }
    }
  }
}
