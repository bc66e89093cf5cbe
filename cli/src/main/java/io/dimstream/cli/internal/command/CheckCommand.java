package io.dimstream.cli.internal.command;

import io.dimstream.cli.internal.Connections;
import io.dimstream.cli.internal.Failure;
import io.dimstream.cli.internal.Terminal;
import io.dimstream.cli.internal.check.DeploymentCheck;
import io.dimstream.cli.internal.check.Finding;
import io.dimstream.streams.internal.definition.Definition;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "check",
        description =
                "Finds the mistakes in a definition. With connections, also compares it with the topics, their records and the table.")
public final class CheckCommand implements Callable<Integer> {
    @Mixin
    private DefinitionArgument definitionArgument = new DefinitionArgument();

    @Mixin
    private ConfigOption config = new ConfigOption();

    private final Terminal terminal;

    public CheckCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        Definition definition = definitionArgument.read();
        Connections connections = config.read();
        if (!config.isGiven() && System.getenv(Connections.variableFor(Connections.BOOTSTRAP_SERVERS)) == null) {
            terminal.print("The definition is valid: "
                    + Terminal.count(definition.sources().size(), "source") + " into "
                    + definition.layout().tableName()
                    + ". With --config, the topics and their records are checked too.");
            return 0;
        }
        List<Finding> findings = new DeploymentCheck(definition, connections, terminal).run();
        findings.forEach(finding -> terminal.print(finding.toString()));
        long errors = findings.stream().filter(Finding::isError).count();
        terminal.print(
                findings.isEmpty()
                        ? "The definition fits the topics and the records that were sampled."
                        : Terminal.count(errors, "error") + ", " + Terminal.count(findings.size() - errors, "warning")
                                + ".");
        return errors == 0 ? 0 : Failure.FAILED;
    }
}
