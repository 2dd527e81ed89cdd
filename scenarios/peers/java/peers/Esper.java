package peers;

import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONObject;
import com.espertech.esper.common.client.EPCompiled;
import com.espertech.esper.common.client.EventBean;
import com.espertech.esper.common.client.configuration.Configuration;
import com.espertech.esper.common.client.configuration.common.ConfigurationCommonEventTypeBean;
import com.espertech.esper.common.client.util.AccessorStyle;
import com.espertech.esper.common.internal.context.util.ByteArrayProvidingClassLoader;
import com.espertech.esper.compiler.client.CompilerArguments;
import com.espertech.esper.compiler.client.EPCompilerProvider;
import com.espertech.esper.runtime.client.DeploymentOptions;
import com.espertech.esper.runtime.client.EPRuntime;
import com.espertech.esper.runtime.client.EPRuntimeProvider;
import com.espertech.esper.runtime.client.EPStatement;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Esper with a runtime for each lane, so that it needs no locks. The rules are in ../../epl. */
final class Esper implements Peer {
  private static final long DAY = 86_400_000;

  private record Module(EPCompiled compiled, boolean needsClock) {}

  /**
   * A lane's loader lasts from pass to pass, and with it the machine code made of the module's
   * classes. Lanes cannot share one, since those classes keep state in static fields.
   */
  private final ClassLoader[] loaders = new ClassLoader[Feed.LANES + 1];

  private final Configuration configuration = new Configuration();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final boolean keyed;
  private final Module byCard;
  private final Module byCountry;

  Esper(String workload) throws Exception {
    var bean = new ConfigurationCommonEventTypeBean();
    bean.setAccessorStyle(AccessorStyle.PUBLIC);
    configuration.getCommon().addEventType("Transaction", Transaction.class.getName(), bean);
    configuration.getCommon().addImport(Formulas.class);
    configuration.getCommon().addImport(Payments.class);
    configuration.getCompiler().getViewResources().setIterableUnbound(false);
    configuration.getCompiler().getExpression().setUdfCache(false);
    configuration.getRuntime().getExecution().setDisableLocking(true);
    var threading = configuration.getRuntime().getThreading();
    threading.setInternalTimerEnabled(false);
    threading.setListenerDispatchPreserveOrder(false);
    threading.setInsertIntoDispatchPreserveOrder(false);
    threading.setNamedWindowConsumerDispatchPreserveOrder(false);

    keyed = !workload.equals("filter");
    byCard = compile(workload);
    byCountry = workload.equals("fraud") ? compile("fraud-totals") : null;
  }

  private Module compile(String name) throws Exception {
    String text;
    try (var file = Esper.class.getResourceAsStream("/" + name + ".epl")) {
      text = new String(file.readAllBytes(), StandardCharsets.UTF_8);
    }
    EPCompiled compiled = EPCompilerProvider.getCompiler().compile(text, new CompilerArguments(configuration));
    // Moving the clock at each event is dear. For all but a context, once a batch is enough.
    return new Module(compiled, text.contains("terminated after"));
  }

  @Override
  public void run(Pass pass) throws Exception {
    Feed feed = pass.feed(keyed ? card -> Math.floorMod(card.hashCode(), Feed.LANES) : null, byCountry != null);
    var runtimes = new ArrayList<EPRuntime>();
    var lanes = new ExecutorCompletionService<Void>(threads);
    for (int i = 0; i < Feed.LANES + (byCountry == null ? 0 : 1); i++) {
      int lane = i;
      Module module = lane == Feed.WHOLE ? byCountry : byCard;
      EPRuntime runtime = deploy(module, lane, pass);
      runtimes.add(runtime);
      lanes.submit(() -> {
        send(feed, lane, runtime, module.needsClock());
        pass.finish();
        return null;
      });
    }
    for (int i = 0; i < runtimes.size(); i++) {
      lanes.take().get();
    }
    runtimes.forEach(EPRuntime::destroy);
  }

  private EPRuntime deploy(Module module, int lane, Pass pass) throws Exception {
    EPRuntime runtime = EPRuntimeProvider.getRuntime("lane" + lane, configuration);
    runtime.getEventService().advanceTime(0);
    if (loaders[lane] == null) {
      loaders[lane] = new ByteArrayProvidingClassLoader(module.compiled().getClasses(), Esper.class.getClassLoader());
    }
    var options = new DeploymentOptions().setDeploymentClassLoaderOption(context -> loaders[lane]);
    for (EPStatement statement : runtime.getDeploymentService().deploy(module.compiled(), options).getStatements()) {
      if (statement.getName().startsWith("alert ")) {
        String name = statement.getName().substring("alert ".length());
        statement.addListener((rows, removed, source, engine) -> {
          for (EventBean row : rows) {
            pass.write(encode(name, row));
          }
        });
      }
    }
    return runtime;
  }

  private static void send(Feed feed, int lane, EPRuntime runtime, boolean needsClock) throws Exception {
    var service = runtime.getEventService();
    var sender = service.getEventSender("Transaction");
    for (Feed.Batch batch; (batch = feed.next(lane)) != null; ) {
      for (Transaction event : batch.events()) {
        if (needsClock) {
          service.advanceTime(event.time);
        }
        sender.sendEvent(event);
      }
      if (!needsClock) {
        service.advanceTime(batch.watermark());
      }
    }
    // Only the totals have anything to say as their windows close.
    if (lane == Feed.WHOLE) {
      service.advanceTime(service.getCurrentTime() + DAY);
    }
  }

  private static byte[] encode(String name, EventBean row) {
    var alert = JSONObject.of("Name", name);
    for (String property : row.getEventType().getPropertyNames()) {
      alert.put(property, row.get(property));
    }
    return JSON.toJSONBytes(alert);
  }
}
