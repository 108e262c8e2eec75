<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Layout belongs to Spotless. These rules are about size, names and documentation. -->
<module name="Checker">
  <module name="FileLength"><property name="max" value="500"/></module>
  <module name="JavadocPackage"/>
  <module name="SuppressionSingleFilter">
    <property name="checks" value="MissingJavadocMethod|JavadocVariable"/>
    <property name="files" value="src/(test|tools|bench)/"/>
  </module>
  <module name="SuppressionSingleFilter">
    <property name="checks" value="JavadocPackage|MissingJavadocType"/>
    <property name="files" value="src/test/"/>
  </module>
  <module name="RegexpMultiline">
    <property name="format" value="^ *(else )?(if|for|while) \(.*\)\n +[a-zA-Z]"/>
    <property name="message" value="A body on its own line needs braces."/>
  </module>
  <module name="TreeWalker">
    <module name="AvoidStarImport"/>
    <module name="UnusedImports"/>
    <module name="UnusedLocalVariable"/>
    <module name="EmptyCatchBlock"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="OneTopLevelClass"/>
    <module name="ModifierOrder"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="StringLiteralEquality"/>
    <module name="UpperEll"/>
    <module name="MethodLength"><property name="max" value="70"/></module>
    <module name="TypeName"/>
    <module name="MethodName"/>
    <module name="MemberName"/>
    <module name="ConstantName"/>
    <module name="JavadocVariable">
      <property name="accessModifiers" value="public, protected"/>
      <property name="tokens" value="VARIABLE_DEF"/>
    </module>
    <module name="MissingJavadocType"><property name="scope" value="protected"/></module>
    <module name="MissingJavadocMethod"><property name="scope" value="protected"/></module>
  </module>
</module>
