package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.codec.Decoder;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.sys.Address;
import java.net.SocketException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GatewayTest extends OnFibers {
  private String service(String name) throws Exception {
    Decoder.Receiver<String> answer =
        (c, request) -> {
          if (request.equals("id(nobody)")) c.close();
          else c.write(name + "(" + request + ")\n");
        };
    return rig.listen(c -> c.handle(Decoder.lines(1024).handler(answer))).address().toString();
  }

  @ParameterizedTest
  @ValueSource(strings = {"CallbackGateway", "FiberGateway"})
  void chainsThreeServicesAndResetsWhenOneDoesNotAnswer(String example) throws Exception {
    String main = "dev.spindle.tools.examples." + example;
    try (Child child = Child.java(main, "0", service("id"), service("order"), service("price"))) {
      Address gateway = child.address();
      assertThatThrownBy(() -> exchange(gateway, "nobody\n")).isInstanceOf(SocketException.class);
      Await.until("the failure is logged", () -> child.err().contains("did not answer"));
      assertThat(exchange(gateway, "ann\nbo\n"))
          .isEqualTo("price(order(id(ann)))\nprice(order(id(bo)))\n");
    }
  }
}
