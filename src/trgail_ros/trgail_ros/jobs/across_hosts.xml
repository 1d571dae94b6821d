<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS sends datagrams of 64 kB, which are lost whole with any one of their packets, and asks
     only every 3 s what is missing. A lossy network needs small ones, and quick repairs. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="trgail_participant" is_default_profile="true">
    <rtps>
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.max_message_size</name>
            <value>1400</value>
          </property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
  <data_writer profile_name="trgail_writer" is_default_profile="true">
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>10000000</nanosec></heartbeatPeriod>
      <nackResponseDelay><sec>0</sec><nanosec>0</nanosec></nackResponseDelay>
    </times>
  </data_writer>
  <data_reader profile_name="trgail_reader" is_default_profile="true">
    <times>
      <heartbeatResponseDelay><sec>0</sec><nanosec>0</nanosec></heartbeatResponseDelay>
    </times>
  </data_reader>
</profiles>
