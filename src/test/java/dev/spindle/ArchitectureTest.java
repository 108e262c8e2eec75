package dev.spindle;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final List<List<String>> ORDER =
      List.of(
          List.of("sys"),
          List.of("loop", "buffer"),
          List.of("net"),
          List.of("codec", "tls", "process", "monitor"),
          List.of("fiber"),
          List.of("http"));
  private static final JavaClasses LIBRARY = new ClassFileImporter().importPath("target/classes");
  private static final ModuleDescriptor MODULE =
      ModuleFinder.of(Path.of("target/classes")).find("dev.spindle").orElseThrow().descriptor();

  private static String pattern(String name) {
    return "dev.spindle." + name + "..";
  }

  @Test
  void eachPackageUsesOnlyTheJdkAndThoseToItsLeft() {
    List<String> left =
        new ArrayList<>(
            List.of("java..", "javax..", "jdk..", "sun.misc", "com.sun..", "org.jspecify.."));
    for (List<String> rank : ORDER) {
      for (String name : rank) {
        String[] allowed =
            Stream.concat(left.stream(), Stream.of(pattern(name))).toArray(String[]::new);
        classes()
            .that()
            .resideInAPackage(pattern(name))
            .should()
            .onlyDependOnClassesThat()
            .resideInAnyPackage(allowed)
            .allowEmptyShould(true)
            .check(LIBRARY);
      }
      rank.forEach(name -> left.add(pattern(name)));
    }
  }

  @Test
  void everyPackageHasAPlaceInTheOrder() {
    String[] known =
        ORDER.stream().flatMap(List::stream).map(ArchitectureTest::pattern).toArray(String[]::new);
    classes()
        .that()
        .resideInAPackage("dev.spindle..")
        .should()
        .resideInAnyPackage(known)
        .check(LIBRARY);
  }

  @Test
  void nothingUsesUnsafe() {
    noClasses().should().dependOnClassesThat().haveSimpleName("Unsafe").check(LIBRARY);
  }

  @Test
  void theToolsUseOnlyExportedPackages() {
    Set<String> hidden = new HashSet<>(MODULE.packages());
    MODULE.exports().forEach(exported -> hidden.remove(exported.source()));
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(hidden.toArray(String[]::new))
        .check(new ClassFileImporter().importPath("target/tools-classes"));
  }
}
