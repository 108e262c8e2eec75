<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>tools</id>
  <formats><format>jar</format></formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>${project.build.outputDirectory}</directory>
      <outputDirectory/>
      <excludes><exclude>module-info.class</exclude></excludes>
    </fileSet>
    <fileSet>
      <directory>${project.build.directory}/tools-classes</directory>
      <outputDirectory/>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <scope>provided</scope>
      <useProjectArtifact>false</useProjectArtifact>
      <includes><include>info.picocli:picocli</include></includes>
      <unpack>true</unpack>
      <unpackOptions><excludes><exclude>META-INF/**</exclude></excludes></unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
