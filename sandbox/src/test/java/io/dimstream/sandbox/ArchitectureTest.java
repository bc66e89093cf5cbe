package io.dimstream.sandbox;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.sql.Statement;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/") && !location.contains("-tests.jar"))
            .importPackages("io.dimstream");

    @Test
    void modulesUseOnlyThoseBelowThem() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("schemas")
                .definedBy("io.dimstream.schemas..")
                .layer("streams")
                .definedBy("io.dimstream.streams..")
                .layer("sink")
                .definedBy("io.dimstream.connect..")
                .layer("cli")
                .definedBy("io.dimstream.cli..")
                .layer("sandbox")
                .definedBy("io.dimstream.sandbox..")
                .whereLayer("schemas")
                .mayNotAccessAnyLayer()
                .whereLayer("streams")
                .mayOnlyAccessLayers("schemas")
                .whereLayer("sink")
                .mayOnlyAccessLayers("schemas")
                .whereLayer("cli")
                .mayOnlyAccessLayers("schemas", "streams", "sink")
                .check(PRODUCT);
    }

    @Test
    void theHistoryRulesArePlainJava() {
        classes()
                .that()
                .resideInAPackage("..internal.rules")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "",
                        "java.lang..",
                        "java.math",
                        "java.nio.charset",
                        "java.util..",
                        "org.jspecify..",
                        "io.dimstream.schemas..",
                        "..internal.rules")
                .check(PRODUCT);
    }

    @Test
    void onlyTheSinkRunsSql() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.dimstream.connect.internal.sql")
                .should()
                .dependOnClassesThat()
                .areAssignableTo(Statement.class)
                .check(PRODUCT);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.dimstream.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void thePublicSurfaceIsSmall() {
        assertThat(PRODUCT.stream()
                        .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
                        .filter(type -> !type.getPackageName().contains(".internal"))
                        .map(type -> type.getSimpleName()))
                .containsExactlyInAnyOrder("Dimension", "DefinitionException", "DimstreamSinkConnector", "Main");
    }

    @Test
    void everyPackageIsCheckedForNulls() {
        assertThat(PRODUCT).allMatch(type -> type.getPackage().isAnnotatedWith(NullMarked.class));
    }
}
